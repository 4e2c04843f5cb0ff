<robot name="x"><material name="m"><color rgba="1 0 0 1"/></material>
<link name="a"><visual><geometry><mesh filename="package://p/a.stl" scale="1 2 3"/></geometry><material name="m"/></visual></link>
<link name="b"><inertial><origin xyz="1 0 0" rpy="0 1 0"/><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0"/></inertial>
<visual><geometry><capsule radius="1" length="2"/><box size="1 1 1"/></geometry></visual></link>
<link name="c"/><link name="1-c"/><link name="_1_c"/>
<joint name="a" type="planar"><parent link="a"/><child link="b"/><origin quat_xyzw="0 0 1 1"/></joint>
<joint name="k" type="revolute"><parent link="b"/><child link="c"/><limit lower="1" upper="inf" effort="2"/><dynamics damping="1" friction="1"/></joint>
<joint name="l" type="prismatic"><parent link="c"/><child link="1-c"/><axis xyz="0 1 0"/><mimic joint="k" multiplier="2" offset="1"/></joint>
<joint name="t" type="fixed"><parent link="a"/><child link="_1_c"/></joint></robot>
