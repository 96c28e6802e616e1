from hmbridge_cli.main import main

main(prog_name="hmbridge")
