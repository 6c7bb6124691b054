Folded (XAXIS) { ; a comment with a { brace
  c = pixel, z = p1, limit = 4 + \
    real(p2):
  IF (real(z) < 0)
    z = -z^2 + c
  ELSE
    z = fn2(z) * z + c
  ENDIF
  |z| <= limit
}
comment { Nothing but words. }
Root-Finder { z = pixel: old = z, z = z - (z*z*z - 1)/(3*z*z), |z - old| > .0001 }
Needs_One { z = pixel: z = p1*sin(z), |z| < p2 }
