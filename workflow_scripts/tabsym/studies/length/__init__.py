"""Long contexts: do models that were pretrained on short ones get worse on them?"""
