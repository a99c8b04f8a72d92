// Keeps a file open without a descriptor for it, as a message that waits in a socket with no
// address and no peer. Closing a file's descriptor, as exec and exit do, makes NFS and FUSE wait
// for the disk; closing the socket does not. Signal-safe, where descriptors can be opened unseen.
#ifndef OS_PARCEL_H
#define OS_PARCEL_H

// Each returns a close-on-exec descriptor or a negative errno.
// The socket, which holds the file behind `fd`.
int parcel_wrap(int fd);
// The file, which also stays in the parcel.
int parcel_open(int parcel);

// Takes the file out, for every process that shares the parcel.
void parcel_empty(int parcel);

#endif
