from searchbench.cli.main import main

main(prog_name="searchbench")
