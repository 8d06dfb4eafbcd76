# Writes man/NAME.1 for each program and subcommand, from its --help.

function(write_page name)
    execute_process(COMMAND ${ARGN} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
    set(help "${help}" PARENT_SCOPE)
    string(REGEX MATCH "^([^\n]*)\n(.*)" whole "${help}")
    set(summary "${CMAKE_MATCH_1}")
    string(REPLACE "\\" "\\e" text "\n${CMAKE_MATCH_2}")
    string(REPLACE "-" "\\-" text "${text}")
    string(REPLACE "'" "\\(aq" text "${text}")
    string(REGEX REPLACE "\n+Usage: [^ ]*/" "\nUsage: " text "${text}")
    string(REGEX REPLACE "\n+Usage: " "\n.SH SYNOPSIS\n" text "${text}")
    string(REGEX REPLACE "\n+([A-Z][A-Za-z, ]*):\n" "\n.SH \"\\1\"\n" text "${text}")
    # An option and its help become a tagged paragraph.
    string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)\n? ? +  ([^\n]+)" "\n.TP\n.B \"\\1\"\n\\3" text "${text}")
    string(REPLACE "\n  " "\n.br\n" text "${text}")
    string(REGEX REPLACE "\n\n+" "\n.PP\n" text "${text}")
    string(TOUPPER ${name} title)
    file(WRITE man/${name}.1 ".TH ${title} 1 \"\" \"Ambit ${VERSION}\"\n.SH NAME\n${name} \\- ${summary}${text}"
        ".SH \"See also\"\n.BR ambit (1),\n.BR ambitd (1),\nand the manual in share/doc/ambit.\n")
endfunction()

write_page(ambitd ${AMBITD})
write_page(ambit ${AMBIT})
string(REGEX MATCHALL "\n  [a-z]+ " commands "${help}")
foreach(command ${commands})
    string(STRIP ${command} command)
    write_page(ambit-${command} ${AMBIT} ${command})
endforeach()
