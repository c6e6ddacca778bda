def largest(tables):
    return {"summary": tables["scores"].groupby("model", as_index=False).max_change.max()}
