// Writes the bash or zsh completion script from the command tables, at build time.
#include <err.h>
#include <string.h>

#include "arguments/commands.h"
#include "arguments/common_options.h"
#include "arguments/option_value.h"

typedef void (*OptionPrinter)(const Option *option);

static void print_table(const Option *options, OptionPrinter print) {
    for (const Option *option = options; option && option->name; option++)
        print(option);
}

static void print_options(const Command *command, OptionPrinter print) {
    print_table(command->options, print);
    for (const Option *option = image_options; option->name; option++)
        if (command_takes(command, option))
            print(option);
    if (command->operation && !find_option(command->options, carried_options->name))
        print_table(carried_options, print);
    print_table(general_options, print);
}

static void print_bash_name(const Option *option) {
    printf(" --%s", option->name);
}

static void print_bash_values(const Option *option) {
    if (option->kind == OPTION_FLAG)
        return;
    printf("        --%s", option->name);
    if (option->letter)
        printf(" | -%c", option->letter);
    char choices[CHOICES_TEXT_BYTES];
    if (option->kind == OPTION_PATH)
        puts(") return ;;");
    else
        printf(") words='%s' ;;\n", option->choices ? join_choices(option, " ", choices) : "");
}

// Returning with no reply leaves the word to bash's own completion of file names.
static void print_bash(void) {
    puts("_ncvtool() {\n"
         "    local word=$2 previous=$3 words command i\n"
         "    COMPREPLY=()\n"
         "    # Bash splits --name=value into three words.\n"
         "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    [[ $word != = ]] || word=\n"
         "    # The command is that of the step in which the word stands.\n"
         "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
         "        [[ $i != 1 && ${COMP_WORDS[i - 1]} != --then ]] || command=${COMP_WORDS[i]}\n"
         "    done\n"
         "    case $([[ $previous == --then ]] && echo next || echo \"${command-}\") in");
    for (const Command *command = NULL; (command = command_after(command));) {
        printf("    %s)\n        case $previous in\n", command->name);
        print_options(command, print_bash_values);
        printf("        *) [[ $word == -* ]] || return 0; words='");
        print_options(command, print_bash_name);
        puts("' ;;\n        esac ;;");
    }
    printf("    next) words='");
    for (const Command *command = NULL; (command = command_after(command));)
        printf(" %s", command->operation ? command->name : "");
    puts("' ;;");
    printf("    *) words='--help --help-all --version");
    for (const Command *command = NULL; (command = command_after(command));)
        printf(" %s", command->name);
    puts("' ;;\n"
         "    esac\n"
         "    compopt +o default 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _ncvtool ncvtool");
}

// Inside single quotes, and inside a specification of _arguments.
static void print_zsh_text(const char *text) {
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void print_zsh_option(const Option *option) {
    bool takes_value = option->kind != OPTION_FLAG;
    if (option->letter)
        printf("        {-%c%s,--%s%s}'[", option->letter, takes_value ? "+" : "", option->name,
               takes_value ? "=" : "");
    else
        printf("        '--%s%s[", option->name, takes_value ? "=" : "");
    print_zsh_text(option->help);
    char choices[CHOICES_TEXT_BYTES];
    if (option->choices)
        printf("]:%s:(%s)' \\\n", option->name, join_choices(option, " ", choices));
    else if (takes_value)
        printf("]:%s:%s' \\\n", option->name, option->kind == OPTION_PATH ? "_files" : " ");
    else
        puts("]' \\");
}

static void print_zsh(void) {
    puts("#compdef ncvtool\n"
         "# Only the step in which the word stands counts.\n"
         "local step=${${words[1,CURRENT-1]}[(I)--then]}\n"
         "if ((step)); then\n"
         "    shift $((step - 1)) words\n"
         "    ((CURRENT -= step - 1))\n"
         "fi\n"
         "if ((CURRENT == 2)); then\n"
         "    local -a ncvtool_commands=(");
    for (const Command *command = NULL; (command = command_after(command));) {
        printf("        '%s:", command->name);
        print_zsh_text(command->summary);
        puts("'");
    }
    puts("    )\n"
         "    _describe command ncvtool_commands\n"
         "    return\n"
         "fi\n"
         "shift words\n"
         "((CURRENT--))\n"
         "case $words[1] in");
    for (const Command *command = NULL; (command = command_after(command));) {
        printf("%s)\n    _arguments -S \\\n", command->name);
        print_options(command, print_zsh_option);
        puts("        '*:input:_files' ;;");
    }
    puts("esac");
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "bash") == 0)
        print_bash();
    else if (argc == 2 && strcmp(argv[1], "zsh") == 0)
        print_zsh();
    else
        errx(2, "usage: completion bash|zsh");
    if (fclose(stdout) != 0)
        err(1, "standard output");
    return 0;
}
