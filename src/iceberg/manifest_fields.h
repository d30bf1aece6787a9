#pragma once

/// The ids that the specification gives the fields of manifests and manifest lists.
namespace dipper::iceberg::field_id {

// An entry of a manifest.
inline constexpr int kStatus = 0;
inline constexpr int kSnapshotId = 1;
inline constexpr int kDataFile = 2;
inline constexpr int kSequenceNumber = 3;
inline constexpr int kFileSequenceNumber = 4;

// Its file.
inline constexpr int kFilePath = 100;
inline constexpr int kFileFormat = 101;
inline constexpr int kPartition = 102;
inline constexpr int kRecordCount = 103;
inline constexpr int kFileSize = 104;
inline constexpr int kColumnSizes = 108;
inline constexpr int kValueCounts = 109;
inline constexpr int kNullCounts = 110;
inline constexpr int kLowerBounds = 125;
inline constexpr int kUpperBounds = 128;
inline constexpr int kKeyMetadata = 131;
inline constexpr int kSplitOffsets = 132;
inline constexpr int kContent = 134;
inline constexpr int kEqualityIds = 135;
inline constexpr int kNanCounts = 137;
inline constexpr int kSortOrderId = 140;
inline constexpr int kReferencedDataFile = 143;
inline constexpr int kContentOffset = 144;
inline constexpr int kContentSize = 145;

// An entry of a manifest list.
inline constexpr int kManifestPath = 500;
inline constexpr int kManifestLength = 501;
inline constexpr int kSpecId = 502;
inline constexpr int kAddedSnapshotId = 503;
inline constexpr int kAddedFiles = 504;
inline constexpr int kExistingFiles = 505;
inline constexpr int kDeletedFiles = 506;
inline constexpr int kPartitions = 507;
inline constexpr int kContainsNull = 509;
inline constexpr int kLowerBound = 510;
inline constexpr int kUpperBound = 511;
inline constexpr int kAddedRows = 512;
inline constexpr int kExistingRows = 513;
inline constexpr int kDeletedRows = 514;
inline constexpr int kManifestSequenceNumber = 515;
inline constexpr int kMinSequenceNumber = 516;
inline constexpr int kManifestContent = 517;
inline constexpr int kContainsNan = 518;
inline constexpr int kManifestKeyMetadata = 519;

}  // namespace dipper::iceberg::field_id
