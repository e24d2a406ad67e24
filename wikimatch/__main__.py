from wikimatch.cli.app import main

main()
