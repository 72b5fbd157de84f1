# Any two styles, from your own folder or table. Set data.root, data.source and data.target.
kind: style
recipe: best
train: {rank: 16, lr: 2e-4, batch_tokens: 250}
decode: {rejoin: 3}
