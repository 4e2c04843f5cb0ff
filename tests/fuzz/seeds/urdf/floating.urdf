<?xml version="1.0"?><!DOCTYPE robot><robot><link name="w"/><!-- c -->
<link name="b"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="3"/></inertial><collision><geometry><sphere radius="1"/></geometry></collision></link>
<link name="c&amp;"><inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1"/></inertial></link>
<joint name="f" type="floating"><parent link="w"/><child link="b"/></joint>
<joint name="g" type="continuous"><parent link="b"/><child link="c&#38;"/></joint></robot>
