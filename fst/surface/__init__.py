"""Raw text to tokens, and tokens to readable text."""
