"""Made-up pairs for two styles that have no parallel text.

A generator that starts by copying satisfies the cycle loss and never leaves. So it first learns from rough
rewrites, made by swapping phrases: `phrases` finds what can stand for what, and `pairs` chooses the swaps.
"""
