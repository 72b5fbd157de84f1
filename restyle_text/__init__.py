"""What both systems know about text: words, sentences, literals and n-grams."""
