from lifescope.cli import main

main()
