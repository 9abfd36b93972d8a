int32 id
float64 x  # Where to clean
float64 y
