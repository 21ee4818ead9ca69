from oldhand.cli.app import main

main()
