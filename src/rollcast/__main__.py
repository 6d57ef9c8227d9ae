from rollcast.cli import main

main()
