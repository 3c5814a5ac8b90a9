"""A package, so that the server which these tests share is stopped after the last of them."""
