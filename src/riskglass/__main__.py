from riskglass.cli.app import main

main()
