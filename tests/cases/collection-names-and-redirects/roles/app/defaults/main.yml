motto:
