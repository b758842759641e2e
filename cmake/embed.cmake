# Writes OUTPUT, a source file that holds FILES. Run by orderfs_embed.
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  file(SIZE "${path}" size)
  file(READ "${path}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "      {\"${name}\", {\"${escaped}\", ${size}}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"
namespace ${NAMESPACE} {
std::span<const orderfs::EmbeddedFile> ${FUNCTION}() {
  static constexpr orderfs::EmbeddedFile kFiles[] = {
${entries}  };
  return kFiles;
}
}
")
