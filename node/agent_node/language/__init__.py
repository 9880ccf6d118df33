"""All that knows a human language: words, sentences, dates, and the phrases that show what a text is doing."""
