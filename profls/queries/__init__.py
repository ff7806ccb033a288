"""The questions that can be asked of profiles. The command line and the server reach nothing below this package.

A query is a function such as `top(context, request)`. Its module holds its request, and its reply unless that is one
of the common ones in `replies`. A query only reads its `Context`, so any thread may run it.
"""
