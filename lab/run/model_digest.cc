// A file of its own, since every change of the model compiles it again.
namespace orderfs::lab {

const char* version_and_model() { return ORDERFS_VERSION ", model " ORDERFS_MODEL; }

}  // namespace orderfs::lab
