"""Each method's fitted arrays, and the scores that follow from them."""
