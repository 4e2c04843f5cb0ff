<?xml version="1.0"?>
<!-- A small arm with a gripper, whose right finger mimics the left. -->
<robot name="arm">
  <material name="steel"><color rgba="0.45 0.5 0.56 1"/></material>
  <material name="orange"><color rgba="0.95 0.5 0.12 1"/></material>

  <link name="base">
    <visual><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.12" length="0.06"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="waist" type="continuous">
    <parent link="base"/><child link="turret"/>
    <origin xyz="0 0 0.06"/><axis xyz="0 0 1"/>
    <limit effort="20" velocity="3"/><dynamics damping="0.2"/>
  </joint>
  <link name="turret">
    <inertial><origin xyz="0 0 0.1"/><mass value="3"/><inertia ixx="0.0127" iyy="0.0127" izz="0.0054" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.1"/><geometry><cylinder radius="0.06" length="0.2"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper"/>
    <origin xyz="0 0 0.22" rpy="1.5707963267948966 0 0"/><axis xyz="0 0 1"/>
    <limit lower="0.3" upper="2.8" effort="30" velocity="3"/><dynamics damping="0.3"/>
  </joint>
  <link name="upper">
    <inertial><origin xyz="0.2 0 0"/><mass value="1.5"/><inertia ixx="0.0006" iyy="0.0203" izz="0.0203" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><cylinder radius="0.05" length="0.13"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.2 0 0"/><geometry><box size="0.4 0.05 0.05"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper"/><child link="fore"/>
    <origin xyz="0.4 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1" upper="1" effort="15" velocity="3"/><dynamics damping="0.1" friction="0.05"/>
  </joint>
  <link name="fore">
    <inertial><origin xyz="0.15 0 0"/><mass value="0.8"/><inertia ixx="0.0002" iyy="0.0061" izz="0.0061" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius="0.045"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.15 0 0"/><geometry><box size="0.3 0.04 0.04"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="wrist" type="fixed"><parent link="fore"/><child link="palm"/><origin xyz="0.31 0 0"/></joint>
  <link name="palm">
    <inertial><mass value="0.2"/><inertia ixx="0.0002" iyy="0.00018" izz="0.00004" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="0.02 0.04 0.1"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="grip" type="prismatic">
    <parent link="palm"/><child link="left"/>
    <origin xyz="0.04 0 0.04"/><axis xyz="0 0 -1"/>
    <limit lower="0" upper="0.035" effort="10" velocity="0.1"/><dynamics damping="5"/>
  </joint>
  <link name="left">
    <inertial><mass value="0.04"/><inertia ixx="0.000002" iyy="0.000012" izz="0.000013" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="0.06 0.02 0.01"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="grip_mirror" type="prismatic">
    <parent link="palm"/><child link="right"/>
    <origin xyz="0.04 0 -0.04"/><axis xyz="0 0 1"/>
    <limit lower="-0.01" upper="0.04" effort="10" velocity="0.1"/><mimic joint="grip"/>
  </joint>
  <link name="right">
    <inertial><mass value="0.04"/><inertia ixx="0.000002" iyy="0.000012" izz="0.000013" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="0.06 0.02 0.01"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="flange" type="fixed"><parent link="palm"/><child link="tool"/><origin xyz="0.06 0 0"/></joint>
  <link name="tool"/>
</robot>
