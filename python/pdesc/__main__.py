from _pdesc_command import main

main()
