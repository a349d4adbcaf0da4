from gema0.cli.main import main

main()
