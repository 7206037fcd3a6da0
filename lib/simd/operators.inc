// Words that C++'s operators give, on floats and on vectors. GCC 12 takes Helium's vectors apart
// for each of them, so that has its own.

LORANK_INLINE Floats div(Floats a, Floats b) { return a / b; }
LORANK_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return a * b + c; }
LORANK_INLINE Floats if_less(Floats a, Floats b, Floats yes, Floats no) { return a < b ? yes : no; }
