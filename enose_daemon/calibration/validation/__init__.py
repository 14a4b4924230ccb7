"""Candidates, the folds that hold examples out from them, and how they did."""
