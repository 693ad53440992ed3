#pragma once

#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "sys/files.h"

// The system's calls on processes, signals and terminals. All text is UTF-8.

namespace pdesc::sys {

// For main(): readies the process and its standard streams, and gives the arguments.
std::vector<std::string> StartCommand(int argc, char** argv);

// Empty if it is not set.
std::string Environment(const char* name);
int ProcessId();

bool IsTerminal(std::FILE* stream);
// Whether it is one that understands escape sequences.
bool ShowsColour(std::FILE* stream);

// What the system calls Python 3.
std::string_view PythonName();

// Runs a program from PATH, with no shell, on these standard streams, the first from its start.
// Gives its status, which is 0 for success. Nothing, with errno set, if it could not be started.
std::optional<int> Run(const std::vector<std::string>& command, const std::array<File, 3>& streams);
// This process ends as that program does. It returns, with errno set, only if that cannot start.
void Become(const std::vector<std::string>& command);

using SignalHandler = void (*)(int);
// For the signals that ask a process to stop, where `from` is the handler now.
void SwapStopHandlers(SignalHandler from, SignalHandler to);
void SignalThisProcess(int number);

}  // namespace pdesc::sys
