from tollint.cli import main

main()
