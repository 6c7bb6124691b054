Petals { ; p1 is added to the power
  z = pixel, n = 5 + p1:
  old = z
  z = z - (z^n - 1)/(n*z^(n - 1)) + p2
  |z - old| > 0.00001
}
