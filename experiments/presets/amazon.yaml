# The same setup as `yelp`. Set data.root to Li et al.'s data/amazon.
extends: yelp
