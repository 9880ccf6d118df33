"""Each public operation, declared once. Every door is derived from these declarations."""
