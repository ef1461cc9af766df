[M2] (lifescope)
#R /2/3:T12,9
#G 2
#N Brian's Brain ship
#C Brian's Brain: the smallest spaceship, c/1, period 1.
1 0 1 0 2
1 1 0 2 0
2 0 1 0 0
2 2 0 0 0
3 0 0 0 3
3 0 0 4 0
4 0 0 0 5
4 0 0 6 0
5 0 0 0 7
5 0 0 8 0
6 0 0 0 9
6 0 0 10 0
7 11 12 0 0
