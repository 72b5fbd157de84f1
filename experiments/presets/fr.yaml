# The same setup as `em`, selected and tested on Family & Relationships. Set data.root.
extends: em
data: {domain: fr}
