// Field numbers of protobuf's own descriptor.proto.
#pragma once

// FileDescriptorSet
enum {
  VV_DESCRIPTOR_SET_FILES = 1,
};

// FileDescriptorProto
enum {
  VV_PROTO_FILE_PACKAGE = 2,
  VV_PROTO_FILE_MESSAGES = 4,
  VV_PROTO_FILE_ENUMS = 5,
  VV_PROTO_FILE_EXTENSIONS = 7,
};

// DescriptorProto
enum {
  VV_PROTO_MESSAGE_NAME = 1,
  VV_PROTO_MESSAGE_FIELDS = 2,
  VV_PROTO_MESSAGE_MESSAGES = 3,
  VV_PROTO_MESSAGE_ENUMS = 4,
  VV_PROTO_MESSAGE_EXTENSIONS = 6,
};

// FieldDescriptorProto
enum {
  VV_PROTO_FIELD_NAME = 1,
  VV_PROTO_FIELD_EXTENDEE = 2,
  VV_PROTO_FIELD_NUMBER = 3,
  VV_PROTO_FIELD_LABEL = 4,
  VV_PROTO_FIELD_TYPE = 5,
  VV_PROTO_FIELD_TYPE_NAME = 6,
};

// Values of FieldDescriptorProto.label
enum {
  VV_PROTO_LABEL_REPEATED = 3,
};

// Values of FieldDescriptorProto.type
enum {
  VV_PROTO_DOUBLE = 1,
  VV_PROTO_FLOAT = 2,
  VV_PROTO_UINT64 = 4,
  VV_PROTO_INT32 = 5,
  VV_PROTO_FIXED64 = 6,
  VV_PROTO_FIXED32 = 7,
  VV_PROTO_BOOL = 8,
  VV_PROTO_STRING = 9,
  VV_PROTO_MESSAGE = 11,
  VV_PROTO_BYTES = 12,
  VV_PROTO_UINT32 = 13,
  VV_PROTO_ENUM = 14,
  VV_PROTO_SFIXED32 = 15,
  VV_PROTO_SFIXED64 = 16,
  VV_PROTO_SINT32 = 17,
  VV_PROTO_SINT64 = 18,
};

// EnumDescriptorProto
enum {
  VV_PROTO_ENUM_NAME = 1,
  VV_PROTO_ENUM_VALUES = 2,
};

// EnumValueDescriptorProto
enum {
  VV_PROTO_ENUM_VALUE_NAME = 1,
  VV_PROTO_ENUM_VALUE_NUMBER = 2,
};
