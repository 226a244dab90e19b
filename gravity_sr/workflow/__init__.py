"""Recipes, and the scheduling and caching of their stages. No science."""
