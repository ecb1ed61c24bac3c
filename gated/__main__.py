from gated.cli import main

main(prog_name="gated")
