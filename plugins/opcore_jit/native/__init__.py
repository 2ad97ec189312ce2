"""Machine code for float32 arithmetic, which is generated for the processor at hand.

There is a fixed set of small functions, the *steps*, so no model or shape needs code of its own.
"""
