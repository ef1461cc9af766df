[M2] (lifescope)
#R B3/S23
#G 3
#N Glider
#O Richard Guy
#C The smallest spaceship: c/4 diagonal, period 4.
.*$..**$.**$
4 1 0 0 0
5 2 0 0 0
6 3 0 0 0
7 0 0 0 4
