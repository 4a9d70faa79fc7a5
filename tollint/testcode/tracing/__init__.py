"""Follows a test through its code without running it, with terms in the place of values.

Both branches of an `if` are taken, and a variable that differs afterwards becomes a choice. A loop's body is
taken once. A call of test code is followed, and any other call stands for its own result.
"""
