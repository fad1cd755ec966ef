# Builds jvm/vivace-{runtime,instrument,agent}.jar and vivace-runtime.aar with plain javac.
find_package(Java 11 COMPONENTS Development)
foreach(part asm asm-analysis asm-tree asm-commons)
  find_file(VIVACE_JAR_${part} ${part}.jar PATHS /usr/share/java PATH_SUFFIXES objectweb-asm)
  list(APPEND asm_jars ${VIVACE_JAR_${part}})
endforeach()
if(NOT Java_FOUND OR asm_jars MATCHES NOTFOUND)
  message(FATAL_ERROR "The JVM tools need a JDK and ASM 9.2 or later; -DVIVACE_JVM=OFF omits them")
endif()
list(JOIN asm_jars ":" asm_path)
list(SUBLIST asm_jars 0 3 packed_asm_jars)

set(out ${CMAKE_CURRENT_BINARY_DIR})
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(short_run -XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
list(TRANSFORM short_run PREPEND -J OUTPUT_VARIABLE short_javac)

# compile(FOLDER RELEASE [FOLDER...]): FOLDER's sources, against ASM and the other folders.
function(compile folder release)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.java)
  set(classes ${out}/classes/${folder})
  list(TRANSFORM ARGN PREPEND ${out}/classes/ OUTPUT_VARIABLE needed)
  string(JOIN ":" class_path ${asm_path} ${needed})
  list(TRANSFORM needed APPEND .stamp)
  add_custom_command(OUTPUT ${classes}.stamp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
    COMMAND ${Java_JAVAC_EXECUTABLE} ${short_javac} --release ${release} -encoding UTF-8 -proc:none
            -Xlint:all,-options,-path -cp ${class_path} -d ${classes} ${sources}
    COMMAND ${CMAKE_COMMAND} -E touch ${classes}.stamp
    DEPENDS ${sources} ${needed} COMMENT "Compiling jvm/${folder}" VERBATIM)
endfunction()

# pack(NAME [CLASSES FOLDER...] [JARS JAR...] [FILES ENTRY=FILE...])
function(pack name)
  cmake_parse_arguments(PARSE_ARGV 1 with "" "" "CLASSES;JARS;FILES")
  list(TRANSFORM with_CLASSES PREPEND ${out}/classes/)
  list(TRANSFORM with_CLASSES APPEND .stamp OUTPUT_VARIABLE stamps)
  list(TRANSFORM with_FILES REPLACE "^[^=]*=(.*)" "\\1" OUTPUT_VARIABLE files)
  add_custom_command(OUTPUT ${out}/${name}
    COMMAND ${Java_JAVA_EXECUTABLE} ${short_run} -cp ${out}/classes/pack:${asm_path}
            Pack ${out}/${name} ${with_FILES} ${with_CLASSES} ${with_JARS}
    DEPENDS ${out}/classes/pack.stamp ${stamps} ${files} ${with_JARS}
    COMMENT "Packing ${name}" VERBATIM)
endfunction()

compile(pack 11)
compile(android/stubs 8)
compile(runtime 8 android/stubs)
compile(instrument 8)
compile(agent 8 runtime instrument)

# The runtime looks for its library under the JVM's names for the system and the processor.
string(REPLACE x86_64 amd64 processor ${CMAKE_SYSTEM_PROCESSOR})
set(native vivace/runtime/Linux-${processor}/libvivace-jni.so=$<TARGET_FILE:vivace-jni>)

set(VIVACE_ANDROID_NDK "$ENV{ANDROID_NDK_HOME}" CACHE PATH "An NDK, for the aar's native library")
if(VIVACE_ANDROID_NDK)
  include(ExternalProject)
  foreach(abi arm64-v8a x86_64)
    set(library ${out}/${abi}/jvm/libvivace-jni.so)
    ExternalProject_Add(vivace-jni-${abi}
      SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${out}/${abi}
      CMAKE_ARGS -DCMAKE_TOOLCHAIN_FILE=${VIVACE_ANDROID_NDK}/build/cmake/android.toolchain.cmake
                 -DANDROID_ABI=${abi} -DANDROID_PLATFORM=24 -DVIVACE_TOOLS=OFF
                 -DANDROID_SUPPORT_FLEXIBLE_PAGE_SIZES=ON
      BUILD_COMMAND ${CMAKE_COMMAND} --build . --target vivace-jni
      BUILD_ALWAYS ON BUILD_BYPRODUCTS ${library} INSTALL_COMMAND "")
    list(APPEND android_natives jni/${abi}/libvivace-jni.so=${library})
  endforeach()
endif()

set(licence META-INF/ASM-LICENSE.txt=${here}/instrument/ASM-LICENSE.txt)
pack(vivace-instrument.jar CLASSES instrument JARS ${packed_asm_jars}
     FILES META-INF/MANIFEST.MF=${here}/instrument/MANIFEST.MF ${licence})
pack(vivace-runtime.jar CLASSES runtime
     FILES META-INF/MANIFEST.MF=${here}/runtime/MANIFEST.MF ${native})
pack(vivace-agent.jar CLASSES agent runtime instrument JARS ${packed_asm_jars}
     FILES META-INF/MANIFEST.MF=${here}/agent/MANIFEST.MF ${licence} ${native})
pack(classes/android.jar CLASSES runtime)
pack(vivace-runtime.aar
     FILES AndroidManifest.xml=${here}/android/AndroidManifest.xml
           proguard.txt=${here}/android/proguard.txt classes.jar=${out}/classes/android.jar
           ${android_natives})

set(products vivace-agent.jar vivace-instrument.jar vivace-runtime.jar vivace-runtime.aar)
list(TRANSFORM products PREPEND ${out}/)
add_custom_target(vivace-jvm ALL DEPENDS ${products})
install(FILES ${products} DESTINATION lib/vivace)
