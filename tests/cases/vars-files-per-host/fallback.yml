value: fallback
