"""The smallest study: do predictions move when columns change their sign?"""
