// The machine's settings, divided between the real kernel and the model under it. Only a device's
// own files and a filesystem's own options are used, so nothing changes for the rest of the host.
#pragma once

#include <string>
#include <vector>

#include "lab/spec/spec.h"
#include "lab/stack/loop_disk.h"

namespace orderfs::lab {

// The controller and the device, behind a queue that keeps the kernel's order.
scheduler::Settings machine_beneath(const scheduler::Settings& machine);

// Throws Error.
void configure_disk(const LoopDisk& disk, const scheduler::Settings& machine,
                    const scheduler::Storage& storage);

std::string mount_options(const RunSpec& spec);

// A phrase for each setting that this host's kernel will not follow, with what holds instead.
std::vector<std::string> unhonoured_settings(const RunSpec& spec);

}  // namespace orderfs::lab
