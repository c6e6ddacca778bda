"""The rotation paper's conjecture: does its ensemble make TabPFN v2 look stable under rotation?"""
