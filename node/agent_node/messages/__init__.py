"""What agents send each other: threads, attachments, receipts, the inbox, and envelopes for A2A."""
