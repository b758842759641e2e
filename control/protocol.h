/*
 * The side channel: ioctls on any descriptor inside an orderfs mount, directories included.
 * Other filesystems refuse them, mostly with ENOTTY. Plain C, so that a server can include it.
 *
 * Numbers, layouts and meanings here never change; a later version only adds to them. A message
 * from a newer version than the daemon's fails with EPROTO, an unknown kind with EINVAL.
 */
#ifndef ORDERFS_PROTOCOL_H
#define ORDERFS_PROTOCOL_H

#include <stdint.h>
#include <sys/ioctl.h>

#define ORDERFS_PROTOCOL_VERSION 1
#define ORDERFS_IOC_MAGIC 0xD7

/* A call that FUSE would drop, or would serve under the inode lock. It acts on the descriptor. */
enum orderfs_call_kind {
  ORDERFS_CALL_PROBE = 0, /* does nothing: is this descriptor on orderfs? */
  ORDERFS_CALL_FSYNC = 1,
  ORDERFS_CALL_FDATASYNC = 2,
  ORDERFS_CALL_SYNCFS = 3,          /* argument: 0 or ORDERFS_AFTER_SYSTEM_CALL */
  ORDERFS_CALL_SYNC_FILE_RANGE = 4, /* argument: the SYNC_FILE_RANGE_* flags */
  ORDERFS_CALL_FADVISE = 5          /* argument: the POSIX_FADV_* advice */
};

/* The caller has just made the system call. A daemon that the kernel told does no more. */
#define ORDERFS_AFTER_SYSTEM_CALL 1

struct orderfs_call {
  uint32_t version;
  uint32_t kind;
  uint64_t offset;
  uint64_t length; /* 0: to the end of the file */
  uint32_t argument;
  uint32_t reserved; /* 0 */
};

#define ORDERFS_IOC_CALL _IOW(ORDERFS_IOC_MAGIC, 1, struct orderfs_call)

/*
 * The ioctl returns this plus the call's errno, which is 0 for success. So a sync that failed is
 * never mistaken for a filesystem that does not know the ioctl, nor the other way round.
 */
#define ORDERFS_CALL_ANSWERED 0x4F460000
#define ORDERFS_CALL_ERRNO_MASK 0xFFFF

/* A note in the trace. The text of a checkpoint mark is KEY=VALUE words. */
enum orderfs_mark_kind {
  ORDERFS_MARK_USER = 0,
  ORDERFS_MARK_CHECKPOINT_BEGIN = 1,
  ORDERFS_MARK_CHECKPOINT_WRITE = 2, /* the buffers to write are chosen */
  ORDERFS_MARK_CHECKPOINT_SYNC = 3,
  ORDERFS_MARK_CHECKPOINT_END = 4
};

#define ORDERFS_MARK_TEXT_MAX 1012

struct orderfs_mark {
  uint32_t version;
  uint32_t kind;
  uint32_t length;
  char text[ORDERFS_MARK_TEXT_MAX];
};

#define ORDERFS_IOC_MARK _IOW(ORDERFS_IOC_MAGIC, 2, struct orderfs_mark)

/*
 * A command. The text is a JSON object in both directions, or one line of error text when the
 * reply's status is not 0. Only root and the user who mounted may send any but STATUS.
 */
enum orderfs_command {
  ORDERFS_COMMAND_STATUS = 1,
  ORDERFS_COMMAND_SET = 2,
  ORDERFS_COMMAND_FLUSH_TRACE = 3,
  ORDERFS_COMMAND_DRAIN = 4, /* lands all that is held, without modelled delay */
  ORDERFS_COMMAND_CRASH = 5,
  ORDERFS_COMMAND_FAULT = 6,
  ORDERFS_COMMAND_IDENTIFY = 7 /* the daemon's id and the caller's, in the daemon's pid namespace */
};

#define ORDERFS_CONTROL_TEXT_MAX 16000

struct orderfs_control {
  uint32_t version;
  uint32_t command;
  uint32_t status; /* in the reply: 0 done, 1 failed, 2 wrong usage */
  uint32_t length;
  char text[ORDERFS_CONTROL_TEXT_MAX];
};

#define ORDERFS_IOC_CONTROL _IOWR(ORDERFS_IOC_MAGIC, 3, struct orderfs_control)

/* Number 4 is in control/short_cut.h. */

#endif
