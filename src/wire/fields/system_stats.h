// Field numbers of what the recorder polls about the system.
#pragma once

// SysStats
enum {
  VV_SYS_STATS_MEMINFO = 1,
  VV_SYS_STATS_VMSTAT = 2,
  VV_SYS_STATS_CPU_STAT = 3,
  VV_SYS_STATS_NUM_FORKS = 4,
  VV_SYS_STATS_NUM_IRQ_TOTAL = 5,
  VV_SYS_STATS_NUM_IRQ = 6,
  VV_SYS_STATS_NUM_SOFTIRQ_TOTAL = 7,
  VV_SYS_STATS_NUM_SOFTIRQ = 8,
  VV_SYS_STATS_DEVFREQ = 10,
  VV_SYS_STATS_CPUFREQ_KHZ = 11,
  VV_SYS_STATS_PSI = 14,
  VV_SYS_STATS_THERMAL_ZONE = 15,
  VV_SYS_STATS_CPUIDLE_STATE = 16,
  VV_SYS_STATS_GPUFREQ = 17,
};

// Most of the messages inside SysStats
enum {
  VV_POLLED_KEY = 1,
  VV_POLLED_VALUE = 2,
};

// SysStats.CpuTimes, whose times are in the order of /proc/stat
enum {
  VV_CPU_TIMES_CPU = 1,
  VV_CPU_TIMES_FIRST = 2,
  VV_CPU_TIMES_LAST = 9,
};

// SysStats.ThermalZone
enum {
  VV_THERMAL_ZONE_TYPE = 3,
};

// SysStats.CpuIdleState
enum {
  VV_IDLE_STATES_CPU = 1,
  VV_IDLE_STATES_ENTRIES = 2,
};

// CpuInfo
enum {
  VV_CPU_INFO_CPUS = 1,
};

// CpuInfo.Cpu
enum {
  VV_CPU_INFO_PROCESSOR = 1,
  VV_CPU_INFO_FREQUENCIES = 2,
  VV_CPU_INFO_CAPACITY = 3,
};

// BatteryCounters
enum {
  VV_BATTERY_CHARGE_UAH = 1,
  VV_BATTERY_CAPACITY_PERCENT = 2,
  VV_BATTERY_CURRENT_UA = 3,
  VV_BATTERY_CURRENT_AVG_UA = 4,
  VV_BATTERY_NAME = 5,
  VV_BATTERY_ENERGY_UWH = 6,
  VV_BATTERY_VOLTAGE_UV = 7,
};

// PowerRails
enum {
  VV_POWER_RAILS_DESCRIPTORS = 1,
  VV_POWER_RAILS_ENERGY = 2,
  VV_POWER_RAILS_SESSION = 3,
};

// PowerRails.RailDescriptor and EnergyData, which both begin with the index
enum {
  VV_RAIL_INDEX = 1,
  VV_RAIL_NAME = 2,
  VV_RAIL_SUBSYSTEM = 3,
  VV_ENERGY_TIMESTAMP_MS = 2,
  VV_ENERGY_MICROWATT_SECONDS = 3,
};

// AndroidAflags
enum {
  VV_AFLAGS_FLAGS = 1,
  VV_AFLAGS_ERROR = 2,
};

// AndroidAflags.Flag
enum {
  VV_FLAG_NAMESPACE = 1,
  VV_FLAG_NAME = 2,
  VV_FLAG_PACKAGE = 3,
  VV_FLAG_CONTAINER = 4,
  VV_FLAG_VALUE = 5,
  VV_FLAG_STAGED_VALUE = 6,
  VV_FLAG_PERMISSION = 7,
  VV_FLAG_PICKED_FROM = 8,
  VV_FLAG_STORAGE = 9,
  VV_FLAG_TYPE = 10,
};

// AndroidGameInterventionList
enum {
  VV_GAME_LIST_GAMES = 1,
};

// AndroidGameInterventionList.GamePackageInfo
enum {
  VV_GAME_NAME = 1,
  VV_GAME_UID = 2,
  VV_GAME_CURRENT_MODE = 3,
  VV_GAME_MODES = 4,
};

// AndroidGameInterventionList.GameModeInfo
enum {
  VV_GAME_MODE = 1,
  VV_GAME_MODE_USE_ANGLE = 2,
  VV_GAME_MODE_DOWNSCALE = 3,
  VV_GAME_MODE_FPS = 4,
};
