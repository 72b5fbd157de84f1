# The same setup as `yelp`. `restyle fetch amazon` downloads the corpus.
extends: yelp
data: {root: data/amazon, domain: amazon}
